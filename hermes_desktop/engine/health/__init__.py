"""What front ends are told: views, warnings, the doctor and test connections."""
