"""Torch modules. Batches are (worlds, agents, features) throughout."""
