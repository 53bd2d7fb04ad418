from codework_protocol import methods
from codework_protocol import projects as wire
from codework_protocol.base import Nothing

from ...projects.service import Projects
from ..call import Call, handles


class ProjectHandlers:
    def __init__(self, projects: Projects) -> None:
        self._projects = projects

    @handles(methods.PROJECT_GET)
    async def get(self, call: Call, params: wire.GetProject) -> wire.ProjectInfo:
        return await self._projects.get(params)

    @handles(methods.PROJECT_TRUST)
    async def trust(self, call: Call, params: wire.TrustProject) -> Nothing:
        await self._projects.trust(params)
        return Nothing()
