"""PPO agents in Animal-AI arenas, on one task or a curriculum (thesis sections 4.2 and 6)."""
