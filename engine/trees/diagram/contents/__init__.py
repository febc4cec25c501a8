"""What a card says about its node, for each kind of target."""
