"""Keeps a workspace's files equal to the sources, whatever a shell did to them."""
