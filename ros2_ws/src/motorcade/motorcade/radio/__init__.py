"""The C-V2X model of Parvini et al.: streets, channel, slots and allocators."""
