"""Sources joined to outputs, on threads or on Ray."""
