"""What the brief says of the outlook. Every number and verdict is the result's."""

from ensokit.brief.alerts import AlertRule, Notice
from ensokit.brief.language import Language
from ensokit.core import months
from ensokit.core.categories import category_label
from ensokit.core.indices import INDICES, index_called
from ensokit.outlook.contents import category, index_label, kept_table
from ensokit.outlook.events import WINDOW
from ensokit.outlook.result import Outlook
from ensokit.outlook.wording import next_winter, outside_range
from ensokit.verification.verdicts import Standing, judge


def age(outlook: Outlook, language: Language) -> str:
    """Why this is not the present outlook; empty if it is."""
    _, month = language.gettext, language.month(outlook.issue)
    if months.is_current(outlook.issue):
        return ""
    if not outlook.settings.newest:
        return _("A past outlook: what ensokit would have said in %(month)s.", month=month)
    return language.ngettext(
        "Not current: this outlook is for %(month)s, %(count)s month ago.",
        "Not current: this outlook is for %(month)s, %(count)s months ago.",
        months.today() - outlook.issue,
        month=month,
    )


def notice_title(notice: Notice, language: Language) -> str:
    _ = language.gettext
    if notice.level == "alert":
        return _("%(phase)s alert", phase=category_label(notice.phase))
    return _("%(phase)s watch", phase=category_label(notice.phase))


def notice_reasons(
    notices: list[Notice], rule: AlertRule, outlook: Outlook, language: Language
) -> str:
    """The chances that meet the rule, and the rule."""
    _ = language.gettext
    reasons = [
        _(
            "Chance of %(phase)s in %(season)s: %(chance)s.",
            phase=category_label(notice.phase),
            season=_season(outlook, notice.lead, language),
            chance=language.chance(notice.chance),
        )
        for notice in notices
    ]
    stated = _(
        "The rule: a watch needs a chance of El Niño or La Niña of at least %(watch)s, and an "
        "alert at least %(alert)s, in any period up to %(season)s.",
        watch=language.share(rule.watch),
        alert=language.share(rule.alert),
        season=_season(outlook, rule.within, language),
    )
    return " ".join([*reasons, stated])


def state(outlook: Outlook, language: Language) -> str:
    """The newest season, the forecast for the time at which events peak, and what the index is."""
    _, present = language.gettext, outlook.present
    newest = months.ordinal(outlook.data["history"].dropna("time")["time"].values[-1])
    values = {
        "season": _season(outlook, newest - outlook.issue, language),
        "value": language.degrees(present.value, outlook.settings.definition.decimals),
        "category": _category(present.category, language),
    }
    if present.sd:
        now = _("In %(season)s the index is estimated at %(value)s (%(category)s).", **values)
    else:
        now = _("In %(season)s the index was %(value)s (%(category)s).", **values)
    sentences = [now]
    for lead in next_winter(outlook.data):
        low, median, high = outlook.data["quantile"].sel(lead=lead, level=[0.05, 0.5, 0.95]).values
        sentences.append(
            _(
                "The forecast for %(season)s is %(value)s (%(level)s range %(low)s to %(high)s).",
                season=_season(outlook, lead, language),
                value=language.degrees(median),
                level=language.share(0.9),
                low=language.anomaly(low),
                high=language.anomaly(high),
            )
        )
    return " ".join([*sentences, _index(outlook, language)])


def _index(outlook: Outlook, language: Language) -> str:
    _, definition = language.gettext, outlook.settings.definition
    index = index_called(outlook.settings.target_index)
    region = (index and index.region) or definition.region
    meaning = language.ngettext(
        "The index is the monthly sea surface temperature anomaly in the %(region)s region",
        "The index is the %(count)s-month mean sea surface temperature anomaly in the "
        "%(region)s region",
        definition.smoothing,
        region=INDICES[region].title if region in INDICES else region,
    )
    if index and index.relative:
        meaning += _(", relative to the tropics")
    if index and index.monthly:  # only these have a name of their own, such as ONI
        meaning += f" ({index_label(outlook.data)})"
    cold, warm = (language.degrees(edge, definition.decimals) for edge in definition.thresholds)
    edges = _("El Niño begins at %(warm)s, and La Niña at %(cold)s.", warm=warm, cold=cold)
    return f"{meaning}. {edges}"


def chances(outlook: Outlook, language: Language) -> list[dict[str, object]]:
    """A row for each season of the coming year."""
    year = outlook.data.isel(lead=slice(WINDOW))
    medians, skills = year["quantile"].sel(level=0.5).values, _skills(outlook)
    rows = []
    for lead, median, chance in zip(
        year["lead"].values.tolist(), medians, year["probability"].values, strict=True
    ):
        skill, standing = skills.get(lead, (None, None))
        rows.append(
            {
                "season": _season(outlook, lead, language),
                "median": language.anomaly(median),
                "chances": [language.chance(one) for one in chance],
                "fractions": chance.round(2).tolist(),
                "skill": "" if skill is None else language.number(skill, 2),
                "is_ahead": standing == Standing.AHEAD,
            }
        )
    return rows


def _skills(outlook: Outlook) -> dict[int, tuple[float, Standing]]:
    """By lead, the RPSS of past forecasts, and how they stand to climatology."""
    if "rpss" not in outlook.data:
        return {}
    scores = outlook.data[["rpss", "rpss_low", "rpss_high"]].isel(lead=slice(WINDOW))
    return {
        int(lead): (skill, judge(low, high, better="higher"))
        for lead, skill, low, high in scores.to_dataframe().dropna(subset="rpss").itertuples()
    }


def trust(outlook: Outlook, language: Language) -> str:
    """The track record from this month in earlier years, and that of the last twelve months."""
    _, month = language.gettext, language.month_name(outlook.issue)
    if "rpss" not in outlook.data:
        none = _("There are too few earlier %(month)s forecasts for a track record.", month=month)
        return f"{none} {_last_year(outlook, language)}".strip()
    sentences = [
        _(
            "The table gives the skill (RPSS) of this method, rerun for each %(month)s of "
            "%(years)s: 0 equals climatology, and 1 is perfect.",
            month=month,
            years=outlook.settings.track_record.replace("-", "–"),
        ),
        _standings(outlook, language),
        _(
            "Its %(level)s range contained the outcome in %(share)s of cases.",
            level=language.share(0.9),
            share=language.share(outlook.data["coverage"].item()),
        ),
        _last_year(outlook, language),
    ]
    return " ".join(filter(None, sentences))


def _standings(outlook: Outlook, language: Language) -> str:
    _, skills = language.gettext, _skills(outlook)
    standings = {standing for _skill, standing in skills.values()}
    if Standing.AHEAD in standings:
        sentences = [_("It is ahead of climatology only where the skill is in bold type.")]
    else:
        sentences = [_("It is not shown to be ahead of climatology in any period.")]
    behind = [lead for lead, (_skill, standing) in skills.items() if standing == Standing.BEHIND]
    if behind:
        seasons = language.listed([_season(outlook, lead, language) for lead in behind])
        sentences.append(_("It is behind climatology in %(seasons)s.", seasons=seasons))
    return " ".join(sentences)


def _last_year(outlook: Outlook, language: Language) -> str:
    cases = kept_table(outlook.data, "recent")
    if cases.empty:
        return ""
    inside = ~outside_range(cases)
    return language.gettext(
        "Last year's %(level)s ranges contained the outcome in %(inside)s of %(cases)s cases.",
        level=language.share(0.9),
        inside=inside.sum(),
        cases=len(cases),
    )


def cautions(outlook: Outlook, language: Language) -> list[str]:
    """Each of the outlook's cautions, for readers who do not run ensokit."""
    _, chosen = language.gettext, outlook.settings
    last_observed = language.month(chosen.month - 1 - chosen.late)
    shortened = {
        "not_current": "",  # `age` says it first
        "beyond_record": _("No period on record was as extreme as this forecast."),
        "late_observations": _("The observations end early, in %(month)s.", month=last_observed),
        "previous_plume": _("The forecast centres' models are those of the month before."),
        "previous_start": _("Some models were started in the month before."),
        "no_plume": _("This is a statistical forecast, made without forecast centres' models."),
        "unused_source": _("A model that was offered could not be used."),
        "given_data": _("Only the issuer's own data are used as predictors."),
        "left_out": _("Some predictors are missing, so the past skill may be too high."),
        "hindcasts": _("The past skill includes hindcasts by today's models, which flatter it."),
        "look_ahead": _("The model may have used later data, so its past skill may be too high."),
    }
    # A caution that has no translation is still given, in English.
    found = [shortened.get(key, text) for key, text in outlook.cautions().items()]
    return list(filter(None, found))


def _season(outlook: Outlook, lead: int, language: Language) -> str:
    return language.season(outlook.issue + int(lead), outlook.settings.definition.smoothing)


def _category(name: str, language: Language) -> str:
    _ = language.gettext
    phase = category_label("el_nino" if name.endswith("el_nino") else "la_nina")
    translated = {
        "neutral": _("neutral"),
        "weak": _("weak %(phase)s", phase=phase),
        "moderate": _("moderate %(phase)s", phase=phase),
        "strong": _("strong %(phase)s", phase=phase),
        "very_strong": _("very strong %(phase)s", phase=phase),
        "extraordinary": _("extraordinary %(phase)s", phase=phase),
    }
    return translated.get(name.removesuffix("_el_nino").removesuffix("_la_nina"), category(name))
