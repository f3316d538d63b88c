"""Launch step: adding the header that `identity_header` asks for."""

from dataclasses import replace

from hermes_desktop.engine.launch.plan import Plan


class IdentityHeader:
    def __init__(self, profile: str) -> None:
        self._profile = profile

    async def __call__(self, plan: Plan) -> Plan:
        launch = plan.launch
        if not launch.identity_name:
            return plan
        value = self._profile if launch.identity_value is None else launch.identity_value
        headers = {**launch.headers, launch.identity_name: value}
        return replace(plan, launch=replace(launch, headers=headers))
