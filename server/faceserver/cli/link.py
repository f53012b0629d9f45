"""The command for links that let people take part from a browser."""

from typing import TYPE_CHECKING, Annotated

import typer

from facecommon.errors import FacelabError
from faceserver.cli.common import HERE, Folder, open_study, show, table

if TYPE_CHECKING:
    from faceserver.study.folder import Study


def link(
    folder: Folder = HERE,
    participant: Annotated[str | None, typer.Option(metavar="ID", help="For this one person, not a panel.")] = None,
    panel: Annotated[str | None, typer.Option(metavar="prolific|sona|NAME", show_default="web")] = None,
    parameter: Annotated[
        str | None, typer.Option(metavar="NAME", help="Holds the ID in the link.", show_default="the panel's, or id")
    ] = None,
    places: Annotated[int | None, typer.Option(min=1, max=100_000, show_default="100")] = None,
    days: Annotated[float, typer.Option(min=0, max=3650, help="Until it expires.")] = 30,
    completion_code: Annotated[str | None, typer.Option(metavar="CODE", help="Shown to those who finish.")] = None,
    redirect: Annotated[
        str | None, typer.Option(metavar="URL", help="Where they go then; {id} stands for their ID.")
    ] = None,
    group: Annotated[str | None, typer.Option(metavar="NAME", help="Of all who come by this link.")] = None,
    language: Annotated[str | None, typer.Option(metavar="CODE", help="Of all who come by this link.")] = None,
    pilot: Annotated[bool, typer.Option("--pilot", help="Sessions that do not count or freeze the study.")] = False,
    list_links: Annotated[bool, typer.Option("--list", help="Show the links and their places instead.")] = False,
    close: Annotated[int | None, typer.Option(metavar="N", help="Close link N to newcomers instead.")] = None,
) -> None:
    """Print a link for a panel, or for one person."""
    from facecommon.names import checked, folded
    from faceserver.serving.online import links
    from faceserver.settings.texts import LANGUAGES
    from faceserver.storage.records import LinkTerms

    study = open_study(folder)
    if list_links:
        return _list(study)
    if close is not None:
        return _close(study, close)
    if participant is not None and (panel or parameter or places):
        raise FacelabError("A link for one person takes no --panel, --parameter or --places.")
    if language and folded(language) not in study.settings.spoken:
        raise FacelabError(f"--language must be one of the study's: {', '.join(study.settings.spoken)}.")
    if not set(study.settings.spoken) <= LANGUAGES.keys() and "online" not in study.settings.model_fields_set:
        raise FacelabError("Add [online] to study.toml, so that the browser's texts are checked for translations.")
    if study.pilots_only and not pilot:
        raise FacelabError(f"{study.pilots_only} For a link to a pilot, add --pilot.")

    about = {"group": group, "language": language}
    terms = LinkTerms(
        places=1 if participant is not None else places or 100,
        expires_at=links.expiry(days),
        pilot=pilot,
        about={column: checked(cell, column) for column, cell in about.items() if cell},
        completion_code=completion_code and checked(completion_code, "completion code"),
        redirect=redirect,
    )
    base_url = links.base_url(study)
    with study.store() as store, store.transaction():
        if participant is None:
            made, url = links.panel_link(store, base_url, panel or "web", parameter, terms)
        else:
            participant = checked(participant)
            if not pilot and not store.people(key=folded(participant), pilot=False):
                _check_listed(study, participant)
            made, url = links.personal_link(store, base_url, participant, terms)
    print(url)
    who = "one person" if made.panel is None else f"{terms.places} people, each with their ID in `{made.parameter}`"
    typer.echo(f"Link {made.id} is for {who}, and expires in {days:g} days. It cannot be shown again.", err=True)
    return None


def _check_listed(study: Study, participant: str) -> None:
    from faceserver.serving.admission import Admission

    Admission(study).admit(participant, first=False, listed=True)


def _list(study: Study) -> None:
    from faceserver.serving.online import links

    rows = []
    with study.snapshot() as store:
        for one in store.links():
            taken = links.places_taken(store, one, study.settings.online.abandon_after_min)
            finished = sum(session.finished for session in store.sessions(link=one.id))
            state = f"open until {one.terms.expires_at[:10]}" if links.is_open(one) else "closed"
            purpose = one.panel or "one person"
            if one.terms.pilot:
                purpose += " (pilot)"
            rows.append([one.id, purpose, f"{taken} of {one.terms.places}", finished, state])
    show(table(["Link", "For", "Places taken", "Finished", "State"], rows))


def _close(study: Study, number: int) -> None:
    with study.store() as store, store.transaction():
        found = store.links(id=number)
        if not found:
            raise FacelabError(f"This study has no link {number}. See `faceserver link --list`.")
        store.close_link(found[0])
    print(f"Link {number} is closed. Those who have begun can finish.")
