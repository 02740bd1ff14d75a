"""What the Companion does, whatever the transport."""
