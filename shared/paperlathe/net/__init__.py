"""What reaches outside the machine: the guarded fetcher, locators and web search."""
