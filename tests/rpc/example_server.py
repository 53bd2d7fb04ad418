"""`codework`, with the methods that the JSON-RPC 2.0 specification's examples call."""

from jsonrpcserver import Success

from codework_server.cli.main import main
from codework_server.rpc.dispatch import Dispatcher


async def subtract(_, minuend, subtrahend):
    return Success(minuend - subtrahend)


async def total(_, *numbers):
    return Success(sum(numbers))


async def get_data(_):
    return Success(["hello", 5])


if __name__ == "__main__":
    initialise = Dispatcher.__init__

    def initialise_with_examples(self, *arguments):
        initialise(self, *arguments)
        self.methods.update(subtract=subtract, get_data=get_data)
        self.methods.update(dict.fromkeys(("sum", "update", "notify_hello", "notify_sum"), total))

    Dispatcher.__init__ = initialise_with_examples
    main()
