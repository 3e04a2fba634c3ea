"""`genewire methods`."""

import click


@click.command("methods")
@click.argument("name", required=False)
def describe_methods(name: str | None) -> None:
    """List the methods, or show one method's parameters."""
    from genewire.methods import configure_method, list_method_names

    if not name:
        for method_name in list_method_names():
            click.echo(_format_summary(method_name))
        click.echo("\n`genewire methods NAME` shows a method's parameters.")
        return
    method, _ = configure_method(name, {})
    click.echo(_format_summary(name))
    click.echo(f"\n{method.citation}\nNormalisation: {method.normalization}")
    for key, parameter in method.parameters.items():
        click.echo(f"\n--set {key}={parameter.default}")
        click.echo(f"    {parameter.help}")
        click.echo(f"    Takes {parameter.describe_valid_values()}.")


def _format_summary(name: str) -> str:
    """Return one line with the method's name, summary and properties at its default parameters."""
    from genewire.methods import DEFAULT_METHOD, configure_method
    from genewire.methods.base import evaluate_flag

    method, defaults = configure_method(name, {})
    properties = ["directed" if evaluate_flag(method.directed, defaults) else "undirected"]
    if evaluate_flag(method.needs_time, defaults):
        properties.append("needs a time series")
    if method.name == DEFAULT_METHOD:
        properties.append("the default")
    return f"{method.name:20} {method.summary} ({', '.join(properties)})"
