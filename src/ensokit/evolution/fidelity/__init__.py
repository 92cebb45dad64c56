"""How realistically models evolve."""
