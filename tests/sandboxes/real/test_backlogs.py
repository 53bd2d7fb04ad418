from tests.backlogs.contract import BacklogContract


class TestBacklog(BacklogContract):
    pass
