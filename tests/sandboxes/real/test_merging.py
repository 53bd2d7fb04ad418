from .merging import MergeContract


class TestMerge(MergeContract):
    pass
