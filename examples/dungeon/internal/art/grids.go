package art

const goblin = `
.....cccc..... ....cccccc.... G..cccccccc..G GG.GGGGGGGG.GG .GgGGYkGGYkgG. ..gGGGGGGGGg.. ...gGkWkWkg... ....gggggg....
...cccccccc... ..GccccccccG.. ..g.bbbYbb.g.. ....cccccc.... `

const skeleton = `
..WWWWWW...S .WWWWWWWW..S .WkkWWkkW..S .WkRWWkRW..S .wWWkkWWw..S ..WwWwWw...S ....ww....yyy .wWWWWWWwwwb .w.wkkw..... .W.WWWW..... ...wkkw..... ...WWWW..... `

const ogre = `
...W............W... ...WW..rrrrrr..WW... ....WrRRRRRRRRrW.... .....RRRRRRRRRR..... .....RRYkRRYkRR...BB .....RRRRRRRRRR..BBS .....rRWkkkkWRr..BBB
..sSSSrrrrrrrrSSSSBB .sSSSRRRRRRRRRRSSsB. .RRrRRRRRRRRRRRRrRb. .RRrRRRrRRRRrRRRrRb. .RR.rRRRRRRRRRRr.RR. .rr.rRRRRRRRRRRr.rr. ....bbbbbYYbbbbb....
....BBBBBBBBBBBB.... ....BbBBBbbBBBbB.... `

const tower = `
....cc.... ...cWcc... ...cccc... ....cc.... S.S.SS.S.s SSSSSSSSss .ssssssss. ..SSSSss.. ..SsSSss.. ..SScsss.. ..SScsss.. ..SSSSss.. ..sSSsss.. ..SSSSss.. .SSSSSSss. SSSSSSSsss`

// Grids for Sprite. Those that come in pairs are the two frames of a walk.
var (
	Goblin = [2]string{goblin + "....gg..gg.... ....bb..bbb...", goblin + "...gg....gg... ..bbb.....bb.."}
	Pet    = `..TTT.. .TWWWT. TWkWkWT TWWWWWT .TTTTT. .t.T.t.`

	// Monsters are in the order of the breeds.
	Monsters = [][2]string{
		{`....TTTT.... ..TTWWTTTt.. .TTWTTTTTTt. .TTTkTTkTTt. TTTTkTTkTTtt TTTTTTTTTttt tTTTTkkTtttt .tttttttttt.`,
			`.....TT..... ...TTWTTt... ..TTWTTTTt.. ..TTkTTkTt.. ..TTkTTkTt.. .TTTTTTTTtt. .TTTTkkTttt. .tTTTTTtttt. ..tttttttt..`},
		{`P....P..P....P PP...PPPP...PP pPPP.YPPY.PPPp .pPPPPPPPPPPp. ..p.pPWWPp.p.. ......pp...... . . . . .`,
			`.....P..P..... .....PPPP..... ...PPYPPYPP... .PPPPPPPPPPPP. PPp.pPWWPp.pPP Pp....pp....pP . . . .`},
		{skeleton + "...w..w..... ..WW..WW....", skeleton + "..w....w.... .WW.....W..."},
		{ogre + ".....RRR....RRR..... ....rrrr....rrrr....", ogre + "....RRR......RRR.... ...rrrr.......rrr..."},
		{tower, tower},
		{tower, tower},
	}

	Crate = `BBBBBBBBBBBB ByyyyyyyyyyB bbbbbbbbbbbb SBBBBBBBBBBS BbBBbbbbBBbB BbbBBbbBBbbB BbbbBBBBbbbB BbbbBBBBbbbB BbbBBbbBBbbB BbBBbbbbBBbB SBBBBBBBBBBS`

	Splinters = `..BB......b. .....bBB.... B..b.....BB. .BB...Bb....`
	Mushroom  = `..RRRRR.. .RWRRRWR. RRRRWRRRR rRWRRRRWr .rrrrrrr. ...WWw... ...WWw... ..WWWww..`
	Barrel    = `..bbbbbb.. .bBBBBBBb. .BbbbbbbB. BBByBBbBBb SSSSSSSsss BBByBBbBBb BBByBBbBBb BBByBBbBBb SSSSSSSsss BBByBBbBBb .BBBBBbBb.`
	Crystal   = `....T..... ...TWt.... ...TWt..T. T..TTt.TWt TT.TTt.TTt TWtTTttTt. .TtTTtTTt. .sttttttss`
	Power     = `.......WW ......WWS .....WWS. .y..WWS.. .YyWWS... ..YyS.... .bbYy.... bb..y....`
	Torch     = `SSSS .ss. .Bb. .Bb. SSss .Bb. ..b.`
	Campfire  = `...Ss.SS.sS... .SS.bykkyb.Ss. Ss.BBbyybBB.Ss Ss.bbBBBBbb.ss .SSs.bbbb.SSs. ...SSs.SSs....`

	Keeper = `.....PP..... ....PPPp.... ...PPPPpp... ..PPkkkkpp.. ..PkYkkYkp.. ..PkkkkkkP.. ..PPWWWWpp.. .PPPPWWPppp. PPPPPWWPpppp GPPPPPPPpppG .PyyyYYyyyp. .PPPPPPPppp. PPPPPPPPpppp`

	Pillar = `.wwwwwwwwww. SwwwwwwwwSSs SSSSSSSSSsss .ssssssssss. ` + shaft + shaft + `..SgSsSSss.. ..ggSsSgss.. .SSgSSSSSss. SwSSSSSSSsss ssssssssssss`

	Door = `ssssssssssssss ` + planks + `SSSSSSSSSSSSSS sWssssYYssssWs ` + planks + `SSSSSSSSSSSSSS sWssssssssssWs ` + planks

	Stairs = `SSSSSSSSSSSSSSSSSSSS ` + `SswwwwwwwwwwwwwwwwsS SswwwwwwwwwwwwwwwwsS SsskkkkkkkkkkkkkkssS SskSSSSSSSSSSSSSSksS SskSSSSSSSSSSSSSSksS
SskkkkkkkkkkkkkkkksS SskksssssssssssskksS SskksssssssssssskksS SskkkkkkkkkkkkkkkksS SskkkppppppppppkkksS SskkkkkkkkkkkkkkkksS
SskkkkkkkkkkkkkkkksS SSSSSSSSSSSSSSSSSSSS ssssssssssssssssssss`
)

const (
	shaft  = `..SwSsSSss.. ..SwSsSSss.. ..SwSsSSss.. ..SwSsSSss.. ..SwSsSsss.. ..SwSsSSss.. ..SSSsSSss.. ..ssssssss.. `
	planks = `BBBbBByBbBBBbB ByBbBBBBbBBBbB BBBbBBBBbByBbB BBBbBBBBbBBBbB BBBbByBBbBBBbB `
)
