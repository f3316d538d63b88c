"""What only Windows has. The modules beside this package import it, and only there."""
