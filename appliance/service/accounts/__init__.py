"""Who may come in: accounts, roles, tokens and signed links."""
