"""What a first-party user does in person: signing in, passkeys and approvals."""
