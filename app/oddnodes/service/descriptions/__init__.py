"""What a caller is told about each kind of resource. These are the API's schemas too."""
