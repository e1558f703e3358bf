from ..app import Json, Use, app, print_json


@app.command()
def modules(use: Use = None, json: Json = False) -> None:
    """List the modules that a run uses, which --use can swap."""
    from ...envs.domains import vocabulary_named
    from ...skills.registry import load_modules

    for module in load_modules(use or (), vocabulary_named("tabletop", use or ())).values():
        weights = module.weights and str(module.weights)
        if json:
            print_json({"name": module.name, "kind": module.kind, "weights": weights})
        else:
            print(f"{module.name:14}{module.kind:12}{weights or 'scripted'}")
