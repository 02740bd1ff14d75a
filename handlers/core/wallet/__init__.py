"""Wallets, and the ledger beneath them."""
