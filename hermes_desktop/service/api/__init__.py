"""What front ends reach: the control API."""
