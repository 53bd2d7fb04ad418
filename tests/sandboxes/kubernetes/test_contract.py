from tests.backlogs.contract import BacklogContract

from ..real.contract import InNewSandboxes, InOneSandbox
from ..real.merging import MergeContract
from ..remote.transfer import TransferContract


class TestUse(InOneSandbox):
    pass


class TestLife(InNewSandboxes):
    pass


class TestMerge(MergeContract):
    pass


class TestTransfer(TransferContract):
    pass


class TestBacklog(BacklogContract):
    pass
