"""Images and focal stacks."""
