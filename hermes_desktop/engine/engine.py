"""Builds the parts of the engine for one home, and hands each just what it uses.

No part imports this module, or knows of a part that it was not handed.
"""

import asyncio
import functools
import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from hermes_desktop.connection.breaker import Breaker
from hermes_desktop.connection.process.reaper import Reaper
from hermes_desktop.engine.auth.logins import Logins
from hermes_desktop.engine.calls.close_reader import CloseReader
from hermes_desktop.engine.calls.consent import Consent
from hermes_desktop.engine.calls.filters.image_size import ImageSizeFilter
from hermes_desktop.engine.calls.filters.notice_size import NoticeSizeFilter
from hermes_desktop.engine.calls.filters.redaction import RedactionFilter
from hermes_desktop.engine.calls.gates.access import AccessGate
from hermes_desktop.engine.calls.gates.nesting import limit_nesting
from hermes_desktop.engine.calls.gates.pause import Pause, paused_message
from hermes_desktop.engine.calls.gates.steering import SteeringGate
from hermes_desktop.engine.calls.gates.urls import HostGate, PageCountGate
from hermes_desktop.engine.calls.history import History
from hermes_desktop.engine.calls.inbox import ServerInbox
from hermes_desktop.engine.calls.live import LiveCalls
from hermes_desktop.engine.calls.pipeline import Gate, Pipeline
from hermes_desktop.engine.calls.questions import Questions
from hermes_desktop.engine.calls.recording import Recorder
from hermes_desktop.engine.calls.results import ResultFilters
from hermes_desktop.engine.calls.sampling_endpoint import SamplingEndpoint
from hermes_desktop.engine.calls.screening import Screening
from hermes_desktop.engine.calls.sending import Sender
from hermes_desktop.engine.calls.server_requests import ServerRequests
from hermes_desktop.engine.editing.drafts import Drafts
from hermes_desktop.engine.editing.editor import Editor
from hermes_desktop.engine.editing.guard_switches import GuardSwitches
from hermes_desktop.engine.editing.model_endpoint import EndpointForm
from hermes_desktop.engine.editing.routing import Router
from hermes_desktop.engine.editing.secret_migration import SecretMigration
from hermes_desktop.engine.health.cost_record import CostRecord
from hermes_desktop.engine.health.doctor import Doctor
from hermes_desktop.engine.health.entry_secrets import EntrySecrets
from hermes_desktop.engine.health.panel import Panel
from hermes_desktop.engine.health.probe import Prober
from hermes_desktop.engine.health.reveals import Reveals
from hermes_desktop.engine.health.roster import Roster
from hermes_desktop.engine.health.route_check import RouteCheck
from hermes_desktop.engine.health.routing_offers import RoutingOffers
from hermes_desktop.engine.health.trial_launch import TrialLaunchers
from hermes_desktop.engine.health.views import Views
from hermes_desktop.engine.health.warnings import Warnings
from hermes_desktop.engine.launch.address import check_address
from hermes_desktop.engine.launch.confinement import Confinement
from hermes_desktop.engine.launch.expansion import Expansion
from hermes_desktop.engine.launch.identity import IdentityHeader
from hermes_desktop.engine.launch.known_servers import KnownServers
from hermes_desktop.engine.launch.launcher import Launcher
from hermes_desktop.engine.launch.location import Location
from hermes_desktop.engine.launch.lock import start_locked
from hermes_desktop.engine.launch.malware import MalwareLookup, refuse_malware
from hermes_desktop.engine.launch.plan import Step
from hermes_desktop.engine.launch.shell_check import ShellCheck
from hermes_desktop.engine.launch.variables import Variables
from hermes_desktop.engine.secrets.store import Secrets
from hermes_desktop.engine.servers.config_watcher import ConfigWatcher
from hermes_desktop.engine.servers.connection import Connection, Traces
from hermes_desktop.engine.servers.fleet import Fleet
from hermes_desktop.engine.servers.hermes_retries import watch_hermes_retries
from hermes_desktop.engine.servers.inventory import Inspects
from hermes_desktop.engine.servers.pool import Pool
from hermes_desktop.engine.servers.server import Server
from hermes_desktop.engine.servers.timeline import Timeline
from hermes_desktop.engine.tools.access import server_refusal
from hermes_desktop.engine.tools.inspector import Glance
from hermes_desktop.engine.tools.names import Names
from hermes_desktop.engine.tools.review import Review
from hermes_desktop.engine.tools.trust import Trust
from hermes_desktop.guard.grants import Grants
from hermes_desktop.guard.locks import Locks
from hermes_desktop.guard.osv import MalwareCheck
from hermes_desktop.guard.pins import Pins
from hermes_desktop.model.activity import Happening
from hermes_desktop.model.changes import PANEL, Aspect, Changes
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Message
from hermes_desktop.model.settings import ServerEntry
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.model.timing import Timing
from hermes_desktop.platform.privacy import close_data_folder
from hermes_desktop.vault.redaction import Redactor

if TYPE_CHECKING:
    from hermes_desktop.engine.installs.keeper import Keeper
    from hermes_desktop.engine.installs.updates import Updates
    from hermes_desktop.engine.installs.workshop import Workshops


class Engine:
    def __init__(
        self, home: Home, environ: Mapping[str, str] | None = None, timing: Timing | None = None
    ) -> None:
        self.home = home
        self.timing = timing or Timing()
        self.changes = Changes()
        self.traces = Traces()
        self.redact = Redactor()
        self.variables = Variables(home, os.environ if environ is None else environ)
        self.config = ConfigWatcher(home, self.variables, self._follow_config)
        self.history = History(home)
        self._pins = Pins(home)
        self._grants = Grants(home)
        self.locks = Locks(home)
        self._reaper = Reaper()
        self._watching = Tasks()
        self._finishing = Tasks()
        """Work that must be done before the engine closes."""
        self._build_servers()
        self._build_credentials()
        self._build_launcher()
        self._build_pipeline()
        self._build_upkeep()

    async def start(self) -> None:
        close_data_folder(self.home)
        if "CREDENTIALS_DIRECTORY" in self.variables.environ:
            from hermes_desktop.platform.user_unit import handed_passphrase

            if passphrase := handed_passphrase(self.variables.environ):
                self.secrets.unlock_at_start(passphrase, self._finishing)
        await self.config.start()
        self._watching.spawn(watch_hermes_retries(self.home, self.fleet.give_way), "watch Hermes")

    async def close(self) -> None:
        await self._watching.close()
        await self.config.close()
        await self.fleet.close()
        await self.logins.close()
        await self._finishing.wait()
        await self.secrets.close()
        self.live.close()
        await self.history.close()
        await asyncio.to_thread(self._reaper.close)

    def _build_launcher(self) -> None:
        self.expansion = Expansion(self.home, self.variables, self.secrets.resolve, self.redact)
        self._shell_check = ShellCheck(self.variables, self._pins)
        self.confinement = Confinement(self.home)
        self.confinement.host_blocked.listeners.append(self.fleet.host_blocked)
        local: list[Step] = [
            self.expansion,
            KnownServers(self.home),
            start_locked,
            # Before the executable is looked for, so that nobody is told to install malware.
            MalwareLookup(MalwareCheck(self.home), self.config.current),
            refuse_malware,
            self._shell_check,
            Location(self.home, self.config.current),
            self.confinement,
        ]
        remote: list[Step] = [self.expansion, IdentityHeader(self.home.profile), check_address]
        with_steps = functools.partial(Launcher, remote=remote, authorize=self.logins.auth_for)
        self._launcher = with_steps(local)
        self._trials = TrialLaunchers(
            local, with_steps, self.home, self.config.current, self.variables
        )

    def _build_pipeline(self) -> None:
        config, redact = self.config.current, self.redact
        self.live = LiveCalls(self.changes)
        self.pause = Pause(self.home, self.changes, self.live)
        reader = CloseReader(self._watching, self.timing)
        screening = self.screening = Screening(config, redact, reader, self._watching)
        steering = SteeringGate(screening, reader)
        self.fleet.agent_left.listeners.append(screening.forget)
        gates: list[Gate] = [
            self.pause,
            AccessGate(config),
            limit_nesting,
            HostGate(config),
            PageCountGate(config, self.live),
            steering,
        ]
        filters = ResultFilters(
            [ImageSizeFilter(config), NoticeSizeFilter(redact), RedactionFilter(redact)]
        )
        self.questions = Questions(self.changes)
        endpoint = SamplingEndpoint(config, self.expansion, self._environ, redact)
        requests = ServerRequests(self.questions, endpoint, redact, self.home.config.parent)
        self._inbox = ServerInbox(requests, filters, config)
        self.pipeline = Pipeline(
            steering.prepare,
            gates,
            Consent(self.questions, self.trust, self.changes, redact, self.timing),
            Sender(config, requests, filters, redact),
            filters,
            screening,
            Recorder(self.history, config, redact, self.changes),
            self.live,
        )

    def _build_servers(self) -> None:
        self.fleet = Fleet(
            self._new_server,
            lambda: self.config.problem,
            self.variables.complete,
            self.timing.discovery,
            self.redact,
            self.changes,
            self._finishing,
            lambda agent, server: not server_refusal(agent, server, self.config.current()),
        )
        self.review = Review(self.home, self._pins, self.redact, self._finishing)
        self.trust = Trust(
            self._grants,
            self._pins,
            self.review,
            self.fleet,
            self.changes,
            self.redact,
            self._finishing,
        )
        self.changes.listeners.append(self.trust.drop_lapsed)
        self.fleet.agent_left.listeners.append(self.trust.end_session)
        self.names = Names()
        self.names.follow(self.fleet, self.changes)

    def _build_credentials(self) -> None:
        home, fleet, redact, changes = self.home, self.fleet, self.redact, self.changes
        secrets = self.secrets = Secrets(
            home, self.config.current, self._environ, self.variables.complete, redact, changes
        )
        self.logins = Logins(home, secrets, fleet.find, redact, changes, self.timing.renew_ahead)
        secrets.changed.listeners.append(fleet.restart_users_of)
        secrets.worth_retrying.listeners.append(fleet.restart_those_awaiting_the_vault)
        secrets.opened.listeners.append(self.logins.vault_opened)
        secrets.switched.listeners += [
            lambda: fleet.restart(lambda each: each.secret_keys or self.logins.view(each.entry)),
            self.logins.vault_switched,
        ]

    def _build_upkeep(self) -> None:
        home, config, fleet, redact = self.home, self.config, self.fleet, self.redact
        self.panel = Panel(home, config, self.secrets, self.pause, self.changes)
        offers = self.routing_offers = RoutingOffers(home, config.current)
        secrets = EntrySecrets()
        self.views = Views(
            config.current, self.names, self.logins, offers, self.locks, secrets, redact
        )
        self.roster = Roster(config.current, fleet, self.views, self.history, redact)
        costs = CostRecord(fleet, self.views, self.history, self._watching, self.timing.cost_calm)
        self.changes.listeners.append(costs.changed)
        fleet.agent_left.listeners.append(self.roster.seen.setdefault)
        self.warnings = Warnings(
            config,
            fleet,
            self.review,
            self.names,
            self.logins,
            offers,
            self.locks,
            self._standing_notices,
            secrets,
            redact,
        )
        self.prober = Prober(self._new_stranger, self.pipeline, self.views, self._finishing)
        self.doctor = Doctor(home, config, fleet, self.variables, self.views, self.warnings, redact)
        self.reveals = Reveals(self.history, self.changes)
        self.editor = Editor(home, config, fleet, redact)
        self.guard_switches = GuardSwitches(fleet, self.editor, self.trust)
        self.route_check = RouteCheck(
            self._new_stranger, self._trials, config.current, self._finishing
        )
        self.router = Router(home, config.current, fleet, self.editor, self.logins)
        self.drafts = Drafts(home, fleet, self.editor, self.secrets, self._pins, self.locks, redact)
        self.endpoint_form = EndpointForm(self.editor, self.secrets)
        self.new_secret_migration = functools.partial(
            SecretMigration,
            home=home,
            fleet=fleet,
            editor=self.editor,
            secrets=self.secrets,
            redact=redact,
        )

    @functools.cached_property
    def installs(self) -> "Keeper":
        """Like `updates`, built on first use: agents wait while the service starts."""
        from hermes_desktop.engine.installs.keeper import Keeper
        from hermes_desktop.engine.installs.trial import Trials

        trials = Trials(
            self.home,
            self._new_stranger,
            self._trials,
            self.confinement,
            self.variables,
            self._finishing,
        )
        return Keeper(
            self.locks,
            self._workshops(),
            trials,
            self.fleet,
            self._pins,
            self.review,
            self._follow_config,
            self._watching,
        )

    @functools.cached_property
    def updates(self) -> "Updates":
        from hermes_desktop.engine.installs.updates import Updates

        return Updates(self.locks, self._workshops(), self.fleet, self._follow_config)

    def _workshops(self) -> "Workshops":
        from hermes_desktop.engine.installs.workshop import Workshops

        parts = self.variables, self.expansion, self.confinement, self._reaper
        return Workshops(self.home, self.config.current, *parts)

    def look_after_installs(self) -> None:
        """For the one process that holds the home."""

        async def again_and_again() -> None:
            while True:
                if self.locks.folder.is_dir():
                    await self.fleet.discovered(self.fleet.chosen())
                    self.installs.clear_up()
                    await self.updates.recheck(self.fleet.chosen())
                await asyncio.sleep(self.timing.install_upkeep)

        self._watching.spawn(again_and_again(), "look after installs")

    def _new_server(self, entry: ServerEntry) -> Server:
        inspector = self.review.new_inspector(entry.name)
        return self._server(entry, inspector, self.changes, self.history.add, self._launcher)

    def _new_stranger(self, entry: ServerEntry, launcher: Launcher | None = None) -> Server:
        glance = Glance(entry.name, self._pins, self.redact)
        return self._server(
            entry, glance, Changes(), lambda happening: None, launcher or self._launcher
        )

    def _server(
        self,
        entry: ServerEntry,
        inspector: Inspects,
        changes: Changes,
        write: Callable[[Happening], None],
        launcher: Launcher,
    ) -> Server:
        new_connection = functools.partial(
            Connection,
            launcher=launcher,
            variables=self.variables,
            reaper=self._reaper,
            timing=self.timing,
            traces=self.traces,
        )
        return Server(
            entry,
            home=self.home,
            redact=self.redact,
            changes=changes,
            shell_check=self._shell_check,
            inspector=inspector,
            inbox=self._inbox,
            timeline=Timeline(entry.name, write, self.redact, changes),
            breaker=Breaker(self.timing.breaker_pause),
            grants=self._grants.of(entry.name),
            new_pool=lambda server: Pool(server, new_connection, self.variables, self._finishing),
        )

    def _follow_config(self) -> list[str]:
        config = self.config.current()
        self.names.prefix = config.resolution.prefix
        touched = self.fleet.follow(self.locks.applied_to(config))
        self.secrets.follow_config()
        self.logins.follow_config(config)
        self.changes.mark(PANEL, Aspect.VIEW)
        return touched

    def _standing_notices(self) -> list[Message | None]:
        return [self._grants.problem, paused_message() if self.pause.on else None]

    def _environ(self) -> Mapping[str, str]:
        return self.variables.environ

    def learn(self, environ: Mapping[str, str]) -> None:
        self.secrets.meet(environ)
        before = self.variables.environ
        self.variables.learn(environ, override=False)
        if self.variables.environ != before:
            self._follow_config()
