import Spexc.Check.Definedness
import Spexc.Check.Cost
import Spexc.Check.Interference
import Spexc.Check.Tools
import Spexc.Check.Contracts
import Spexc.Check.Untrusted
import Spexc.Check.Overlap
import Spexc.Report
