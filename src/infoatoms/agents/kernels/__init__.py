"""PPO's arithmetic in numba, on plain arrays. Nothing here knows of torch."""
