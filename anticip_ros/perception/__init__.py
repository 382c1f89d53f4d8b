"""Messages in, events out. Works on any object that has the message's fields."""
