"""Environments over the simulator and the Unity player, and pictures of them."""
