"""Gives a step this user's way to the network, and leaves no secret behind."""
