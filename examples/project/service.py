"""A Serve application that answers requests such as /?number=7."""

import model
from ray import serve
from starlette.requests import Request


@serve.deployment
class Squares:
    def __call__(self, request: Request) -> str:
        return model.describe(int(request.query_params["number"]))


app = Squares.bind()
