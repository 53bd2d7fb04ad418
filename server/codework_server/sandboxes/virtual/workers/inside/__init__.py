"""What runs in a worker: it holds the trees and shells, and answers the daemon."""
