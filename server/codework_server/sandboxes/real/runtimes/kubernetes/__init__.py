"""The parts of the `kubernetes` driver. Only `credentials` imports kubernetes-asyncio, and only when used."""
