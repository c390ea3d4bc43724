"""Maths, code and statuses as people see them, in the page and in reports."""
