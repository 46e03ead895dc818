"""What a finished build leaves: its manifest, its bill of materials and its published files."""
