"""Events in, links and expectations out. Time is an argument: nothing here reads a clock."""
