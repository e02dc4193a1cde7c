"""A chapter can cite these works."""

import re
from dataclasses import dataclass

from planner.core.words import listing, stop


@dataclass(frozen=True)
class Reference:
    authors: str
    """As BibTeX has them. A long list ends in `and others`."""
    year: int
    title: str
    venue: str
    volume: str = ""
    number: str = ""
    pages: str = ""
    doi: str = ""
    in_proceedings: bool = False

    @property
    def citation(self) -> str:
        names = [author.partition(",")[0] for author in self.authors.split(" and ")]
        who = listing(names) if len(names) < 3 else f"{names[0]} et al."
        return f"{who}, {self.year}"

    def __str__(self) -> str:
        authors = self.authors.split(" and ")
        who = f"{', '.join(authors[:-1])} et al." if authors[-1] == "others" else listing(authors)
        issue = f"{self.volume}({self.number})" if self.number else self.volume
        venue = f"In {self.venue}" if self.in_proceedings else self.venue
        where = ", ".join(filter(None, [venue, issue, self.pages]))
        entry = f"{who} ({self.year}). {stop(self.title)} {where}."
        return f"{entry} doi:{self.doi}" if self.doi else entry

    def bibtex(self, key: str) -> str:
        fields = {
            "author": self.authors,
            # Styles lower a title's case, except within braces.
            "title": re.sub(r"(?<= )[A-Z][\w+]*|\b\w+[A-Z][\w+]*", r"{\g<0>}", self.title),
            "booktitle" if self.in_proceedings else "journal": self.venue,
            "year": str(self.year),
            "volume": self.volume,
            "number": self.number,
            "pages": self.pages,
            "doi": self.doi,
        }
        lines = (
            f"  {name} = {{{value.translate(_TEX)}}}" for name, value in fields.items() if value
        )
        kind = "inproceedings" if self.in_proceedings else "article"
        return f"@{kind}{{{key},\n" + ",\n".join(lines) + "\n}\n"


_TEX = str.maketrans(
    {"–": "--", "&": r"\&", "š": r"{\v{s}}", "ć": r"{\'c}", "ä": r"{\"a}", "×": r"$\times$"}
)
_JMLR = "Journal of Machine Learning Research"
_JRSS = "Journal of the Royal Statistical Society, Series B"
_NEURIPS = "Advances in Neural Information Processing Systems"

# fmt: off
REFERENCES = {
    "akiba2019": Reference(
        "Akiba, T. and Sano, S. and Yanase, T. and Ohta, T. and Koyama, M.", 2019,
        "Optuna: A next-generation hyperparameter optimization framework",
        "Proceedings of the 25th ACM SIGKDD International Conference on Knowledge Discovery and "
        "Data Mining", pages="2623–2631", in_proceedings=True),
    "alpaydin1999": Reference(
        "Alpaydin, E.", 1999,
        "Combined 5×2 cv F test for comparing supervised classification learning algorithms",
        "Neural Computation", "11", "8", "1885–1892", "10.1162/089976699300016007"),
    "bergstra2011": Reference(
        "Bergstra, J. and Bardenet, R. and Bengio, Y. and Kégl, B.", 2011,
        "Algorithms for hyper-parameter optimization",
        "Advances in Neural Information Processing Systems 24", in_proceedings=True),
    "bergstra2012": Reference(
        "Bergstra, J. and Bengio, Y.", 2012, "Random search for hyper-parameter optimization",
        _JMLR, "13", "", "281–305"),
    "bouckaert2004": Reference(
        "Bouckaert, R. R. and Frank, E.", 2004,
        "Evaluating the replicability of significance tests for comparing learning algorithms",
        "Advances in Knowledge Discovery and Data Mining (PAKDD 2004)", pages="3–12",
        in_proceedings=True),
    "breiman2001": Reference(
        "Breiman, L.", 2001, "Random forests",
        "Machine Learning", "45", "1", "5–32", "10.1023/A:1010933404324"),
    "brier1950": Reference(
        "Brier, G. W.", 1950, "Verification of forecasts expressed in terms of probability",
        "Monthly Weather Review", "78", "1", "1–3"),
    "cawley2010": Reference(
        "Cawley, G. C. and Talbot, N. L. C.", 2010,
        "On over-fitting in model selection and subsequent selection bias in performance "
        "evaluation", _JMLR, "11", "", "2079–2107"),
    "chawla2002": Reference(
        "Chawla, N. V. and Bowyer, K. W. and Hall, L. O. and Kegelmeyer, W. P.", 2002,
        "SMOTE: Synthetic minority over-sampling technique",
        "Journal of Artificial Intelligence Research", "16", "", "321–357", "10.1613/jair.953"),
    "chen2016": Reference(
        "Chen, T. and Guestrin, C.", 2016, "XGBoost: A scalable tree boosting system",
        "Proceedings of the 22nd ACM SIGKDD International Conference on Knowledge Discovery and "
        "Data Mining", pages="785–794", doi="10.1145/2939672.2939785", in_proceedings=True),
    "cohen1960": Reference(
        "Cohen, J.", 1960, "A coefficient of agreement for nominal scales",
        "Educational and Psychological Measurement", "20", "1", "37–46",
        "10.1177/001316446002000104"),
    "collins2024": Reference(
        "Collins, G. S. and Moons, K. G. M. and Dhiman, P. and others", 2024,
        "TRIPOD+AI statement: Updated guidance for reporting clinical prediction models that use "
        "regression or machine learning methods",
        "BMJ", "385", "", "e078378", "10.1136/bmj-2023-078378"),
    "cortes1995": Reference(
        "Cortes, C. and Vapnik, V.", 1995, "Support-vector networks",
        "Machine Learning", "20", "3", "273–297", "10.1007/BF00994018"),
    "cover1967": Reference(
        "Cover, T. and Hart, P.", 1967, "Nearest neighbor pattern classification",
        "IEEE Transactions on Information Theory", "13", "1", "21–27", "10.1109/TIT.1967.1053964"),
    "cox1958": Reference(
        "Cox, D. R.", 1958, "The regression analysis of binary sequences",
        _JRSS, "20", "2", "215–232", "10.1111/j.2517-6161.1958.tb00292.x"),
    "cox1972": Reference(
        "Cox, D. R.", 1972, "Regression models and life-tables",
        "Journal of the Royal Statistical Society, Series B", "34", "2", "187–220"),
    "delong1988": Reference(
        "DeLong, E. R. and DeLong, D. M. and Clarke-Pearson, D. L.", 1988,
        "Comparing the areas under two or more correlated receiver operating characteristic "
        "curves: A nonparametric approach", "Biometrics", "44", "3", "837–845", "10.2307/2531595"),
    "demsar2006": Reference(
        "Demšar, J.", 2006, "Statistical comparisons of classifiers over multiple data sets",
        _JMLR, "7", "", "1–30"),
    "dietterich1998": Reference(
        "Dietterich, T. G.", 1998,
        "Approximate statistical tests for comparing supervised classification learning algorithms",
        "Neural Computation", "10", "7", "1895–1923", "10.1162/089976698300017197"),
    "efron1979": Reference(
        "Efron, B.", 1979, "Bootstrap methods: Another look at the jackknife",
        "The Annals of Statistics", "7", "1", "1–26", "10.1214/aos/1176344552"),
    "friedman2001": Reference(
        "Friedman, J. H.", 2001, "Greedy function approximation: A gradient boosting machine",
        "The Annals of Statistics", "29", "5", "1189–1232", "10.1214/aos/1013203451"),
    "graf1999": Reference(
        "Graf, E. and Schmoor, C. and Sauerbrei, W. and Schumacher, M.", 1999,
        "Assessment and comparison of prognostic classification schemes for survival data",
        "Statistics in Medicine", "18", "17–18", "2529–2545"),
    "papineni2002": Reference(
        "Papineni, K. and Roukos, S. and Ward, T. and Zhu, W.-J.",
        2002,
        "BLEU: a method for automatic evaluation of machine translation",
        "Proceedings of the 40th Annual Meeting of the Association for Computational Linguistics",
        pages="311–318",
        in_proceedings=True,
    ),
    "post2018": Reference(
        "Post, M.",
        2018,
        "A call for clarity in reporting BLEU scores",
        "Proceedings of the Third Conference on Machine Translation: Research Papers",
        pages="186–191",
        in_proceedings=True,
    ),
    "popovic2015": Reference(
        "Popović, M.",
        2015,
        "chrF: character n-gram F-score for automatic MT evaluation",
        "Proceedings of the Tenth Workshop on Statistical Machine Translation",
        in_proceedings=True,
    ),
    "lin2004": Reference(
        "Lin, C.-Y.",
        2004,
        "ROUGE: a package for automatic evaluation of summaries",
        "Text Summarization Branches Out",
        pages="74–81",
        in_proceedings=True,
    ),
    "jarvelin2002": Reference(
        "Järvelin, K. and Kekäläinen, J.",
        2002,
        "Cumulated gain-based evaluation of IR techniques",
        "ACM Transactions on Information Systems",
        "20",
        "4",
        "422–446",
        "10.1145/582415.582418",
    ),
    "hanley1982": Reference(
        "Hanley, J. A. and McNeil, B. J.", 1982,
        "The meaning and use of the area under a receiver operating characteristic (ROC) curve",
        "Radiology", "143", "1", "29–36", "10.1148/radiology.143.1.7063747"),
    "harrell1996": Reference(
        "Harrell, F. E. and Lee, K. L. and Mark, D. B.", 1996,
        "Multivariable prognostic models: issues in developing models, evaluating assumptions "
        "and adequacy, and measuring and reducing errors",
        "Statistics in Medicine", "15", "4", "361–387"),
    "hodges1963": Reference(
        "Hodges, J. L. and Lehmann, E. L.", 1963, "Estimates of location based on rank tests",
        "The Annals of Mathematical Statistics", "34", "2", "598–611", "10.1214/aoms/1177704172"),
    "hoerl1970": Reference(
        "Hoerl, A. E. and Kennard, R. W.", 1970,
        "Ridge regression: Biased estimation for nonorthogonal problems",
        "Technometrics", "12", "1", "55–67", "10.1080/00401706.1970.10488634"),
    "holm1979": Reference(
        "Holm, S.", 1979, "A simple sequentially rejective multiple test procedure",
        "Scandinavian Journal of Statistics", "6", "2", "65–70"),
    "hyndman2006": Reference(
        "Hyndman, R. J. and Koehler, A. B.", 2006, "Another look at measures of forecast accuracy",
        "International Journal of Forecasting", "22", "4", "679–688",
        "10.1016/j.ijforecast.2006.03.001"),
    "ishwaran2008": Reference(
        "Ishwaran, H. and Kogalur, U. B. and Blackstone, E. H. and Lauer, M. S.", 2008,
        "Random survival forests", "The Annals of Applied Statistics", "2", "3", "841–860"),
    "ke2017": Reference(
        "Ke, G. and Meng, Q. and Finley, T. and others", 2017,
        "LightGBM: A highly efficient gradient boosting decision tree",
        _NEURIPS, "30", pages="3149–3157", in_proceedings=True),
    "mccarthy1969": Reference(
        "McCarthy, P. J.", 1969, "Pseudo-replication: Half samples",
        "Review of the International Statistical Institute", "37", "3", "239–264"),
    "mcnemar1947": Reference(
        "McNemar, Q.", 1947,
        "Note on the sampling error of the difference between correlated proportions or "
        "percentages", "Psychometrika", "12", "2", "153–157", "10.1007/BF02295996"),
    "nadeau2003": Reference(
        "Nadeau, C. and Bengio, Y.", 2003, "Inference for the generalization error",
        "Machine Learning", "52", "3", "239–281", "10.1023/A:1024068626366"),
    "pedregosa2011": Reference(
        "Pedregosa, F. and Varoquaux, G. and Gramfort, A. and others", 2011,
        "Scikit-learn: Machine learning in Python", _JMLR, "12", "", "2825–2830"),
    "prokhorenkova2018": Reference(
        "Prokhorenkova, L. and Gusev, G. and Vorobev, A. and Dorogush, A. V. and Gulin, A.", 2018,
        "CatBoost: Unbiased boosting with categorical features",
        _NEURIPS, "31", in_proceedings=True),
    "salton1988": Reference(
        "Salton, G. and Buckley, C.", 1988, "Term-weighting approaches in automatic text retrieval",
        "Information Processing & Management", "24", "5", "513–523",
        "10.1016/0306-4573(88)90021-0"),
    "stone1974": Reference(
        "Stone, M.", 1974, "Cross-validatory choice and assessment of statistical predictions",
        _JRSS, "36", "2", "111–133", "10.1111/j.2517-6161.1974.tb00994.x"),
    "tango1998": Reference(
        "Tango, T.", 1998,
        "Equivalence test and confidence interval for the difference in proportions for the "
        "paired-sample design", "Statistics in Medicine", "17", "8", "891–908"),
    "tashman2000": Reference(
        "Tashman, L. J.", 2000,
        "Out-of-sample tests of forecasting accuracy: An analysis and review",
        "International Journal of Forecasting", "16", "4", "437–450",
        "10.1016/S0169-2070(00)00065-0"),
    "tibshirani1996": Reference(
        "Tibshirani, R.", 1996, "Regression shrinkage and selection via the lasso",
        _JRSS, "58", "1", "267–288", "10.1111/j.2517-6161.1996.tb02080.x"),
    "uno2011": Reference(
        "Uno, H. and Cai, T. and Pencina, M. J. and D'Agostino, R. B. and Wei, L. J.", 2011,
        "On the C-statistics for evaluating overall adequacy of risk prediction procedures with "
        "censored survival data", "Statistics in Medicine", "30", "10", "1105–1117"),
    "vancalster2019": Reference(
        "Van Calster, B. and McLernon, D. J. and van Smeden, M. and Wynants, L. and "
        "Steyerberg, E. W.", 2019, "Calibration: The Achilles heel of predictive analytics",
        "BMC Medicine", "17", "1", "230", "10.1186/s12916-019-1466-7"),
    "vickers2006": Reference(
        "Vickers, A. J. and Elkin, E. B.", 2006,
        "Decision curve analysis: A novel method for evaluating prediction models",
        "Medical Decision Making", "26", "6", "565–574", "10.1177/0272989X06295361"),
    "wilcoxon1945": Reference(
        "Wilcoxon, F.", 1945, "Individual comparisons by ranking methods",
        "Biometrics Bulletin", "1", "6", "80–83", "10.2307/3001968"),
    "wilson1927": Reference(
        "Wilson, E. B.", 1927,
        "Probable inference, the law of succession, and statistical inference",
        "Journal of the American Statistical Association", "22", "158", "209–212",
        "10.1080/01621459.1927.10502953"),
    "youden1950": Reference(
        "Youden, W. J.", 1950, "Index for rating diagnostic tests", "Cancer", "3", "1", "32–35"),
    "zeng2026": Reference(
        "Zeng, T. and Li, H. and Zhang, S. and others", 2026,
        "Spurious model comparisons are widespread in biomedical artificial intelligence",
        "bioRxiv preprint", doi="10.64898/2026.05.17.724301"),
}
# fmt: on
