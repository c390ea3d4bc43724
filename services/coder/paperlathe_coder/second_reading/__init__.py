"""The second reading: each equation is written again, from the paper alone, and compared.

Code and tests both follow the contract, so only this and the review can find an error in it.
"""
