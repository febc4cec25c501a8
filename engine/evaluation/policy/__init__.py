"""A tree as a policy: gains by leaf, actions, money, and two trees side by side."""
