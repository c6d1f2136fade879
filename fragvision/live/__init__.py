"""The service that follows a site's cameras, and tells the plant what they see."""
