"""The engine for Docker and Podman."""
