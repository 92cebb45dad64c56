"""When to act: rules on the chance of an event, their record and their value."""
