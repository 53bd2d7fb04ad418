from codework_protocol import methods
from codework_protocol import mirrors as wire
from codework_protocol.base import Nothing

from ...merges.branches import Branches
from ...mirrors.bundles import bundle_branch
from ...mirrors.service import Mirrors
from ...mirrors.transfers import Transfers
from ...mirrors.uploads import Uploads
from ...users.accounts import Accounts
from ..call import Call, handles


class MirrorHandlers:
    def __init__(
        self, mirrors: Mirrors, transfers: Transfers, branches: Branches, accounts: Accounts
    ) -> None:
        self._mirrors, self._transfers, self._branches = mirrors, transfers, branches
        self._uploads, self._accounts = Uploads(mirrors, transfers), accounts

    @handles(methods.REPOSITORY_FIND)
    async def find(self, call: Call, params: wire.FindRepository) -> wire.RepositoryInfo:
        if params.repository is not None:
            return wire.RepositoryInfo(cwd=str(self._mirrors.of_url(params.repository).root))
        return wire.RepositoryInfo(cwd=str((await self._branches.repository(params.cwd)).root))

    @handles(methods.MIRROR_OPEN)
    async def open(self, call: Call, params: wire.OpenMirror) -> wire.MirrorState:
        return await self._uploads.open(params)

    @handles(methods.MIRROR_UPDATE)
    async def update(self, call: Call, params: wire.UpdateMirror) -> wire.MirrorUpdated:
        return await self._uploads.update(params)

    @handles(methods.MIRROR_LIST)
    async def describe(self, call: Call, params: wire.ListMirrors) -> wire.MirrorList:
        users = [params.user] if params.user else self._accounts.users()
        return wire.MirrorList(mirrors=[] if params.sandbox_id else await self._mirrors.describe(users))

    @handles(methods.MIRROR_DELETE)
    async def delete(self, call: Call, params: wire.RepositoryRef) -> Nothing:
        await self._mirrors.delete(params.cwd)
        return Nothing()

    @handles(methods.BRANCH_BUNDLE)
    async def bundle(self, call: Call, params: wire.BundleBranch) -> wire.BranchBundle:
        branch = await self._branches.find(params)
        tip = await branch.tip()
        return await bundle_branch(self._transfers, branch.repository, branch.name, tip, params.known)

    @handles(methods.TRANSFER_WRITE)
    async def write(self, call: Call, params: wire.WriteTransfer) -> Nothing:
        await self._transfers.write(params)
        return Nothing()

    @handles(methods.TRANSFER_READ)
    async def read(self, call: Call, params: wire.ReadTransfer) -> wire.TransferPiece:
        return await self._transfers.read(params)
