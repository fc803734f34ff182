"""The service's routes, and their OpenAPI description."""

from typing import Annotated, Any

import msgspec
from fastapi import FastAPI, File, Form, HTTPException, Request, Response, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline

from tfcap import limits
from tfcap.errors import TfcapError
from tfcap.inference.hints import parse_entities
from tfcap.photos.given_images import GivenImage
from tfcap.schema.results import Result
from tfcap.service import admission
from tfcap.service.batching import Batcher, Caption
from tfcap.version import __version__

_MOST_ENTITIES = limits.Limit(64, "entities", "Send only the names that the caption must hold.")
_USAGE = "Send a multipart form with each photo as a file called `image`, not its path or URL."


def make_app(caption: Caption) -> FastAPI:
    """`caption` gives a result for each image of a batch. One thread makes all the calls."""
    app = FastAPIOffline(title="tfcap", version=__version__, redoc_url=None)
    app.add_middleware(admission.Admission)
    batcher = Batcher(caption)
    (rows,), schemas = msgspec.json.schema_components(
        [list[Result]], ref_template="#/components/schemas/{name}"
    )
    answers: dict[int | str, dict[str, Any]] = {
        200: {
            "description": "A row for each file",
            "content": {"application/json": {"schema": rows}},
        },
        413: {"description": "Too many bytes or files"},
        422: {"description": "No file, or an entity that cannot be read"},
        503: {"description": "The queue is full"},
    }

    @app.get("/health")
    async def health() -> dict[str, str | int]:
        """Answers once the model is ready, with the number of photos in the queue."""
        return {"status": "ok", "waiting": len(batcher.waiting)}

    @app.post("/caption", responses=answers, response_class=Response, summary="Caption photos")
    async def caption_photos(
        image: Annotated[list[UploadFile], File(description="One or more photos")],
        entity: Annotated[
            list[str], Form(description="A name for every caption, such as PERSON:Grace Hopper")
        ] = [],  # noqa: B006  FastAPI copies it.
    ) -> Response:
        """Returns a row for each file, in order. One that cannot be read has an `error`."""
        try:
            entities = tuple(parse_entities(one for one in entity if one.strip()))
            _MOST_ENTITIES.check(len(entities), "The request")
        except TfcapError as error:
            raise HTTPException(422, str(error)) from None
        if len(image) > admission.MOST_FILES:
            raise HTTPException(413, f"A request may have {admission.MOST_FILES} files.")
        given = [GivenImage(one.filename or "", None, await one.read(), entities) for one in image]
        if len(batcher.waiting) + len(given) > admission.MOST_WAITING:
            raise admission.busy()
        results = await batcher.caption(given)
        return Response(msgspec.json.encode(results), media_type="application/json")

    @app.exception_handler(RequestValidationError)
    async def explain(request: Request, error: RequestValidationError) -> Response:
        return JSONResponse({"detail": _USAGE}, 422)

    app.openapi().setdefault("components", {}).setdefault("schemas", {}).update(schemas)
    return app
