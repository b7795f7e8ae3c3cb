"""What one visitor has chosen and what is being computed for them. Nothing here draws."""
