"""Reading a customer's message for its topic and its urgency, with no language model."""
