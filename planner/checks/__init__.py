"""The checks give advice on a design while it is still free to change."""
