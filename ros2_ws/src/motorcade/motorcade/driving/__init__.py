"""What a car computes, from its own sensors and what its peers broadcast."""
