"""The claim check: a second line behind the card, for English that says a thing is done."""
