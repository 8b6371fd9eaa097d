"""What is true: vehicles, scenarios, maps, contact and sensors."""
