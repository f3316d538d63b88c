"""Adding, changing and importing servers, and handing them to other apps."""
